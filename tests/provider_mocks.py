"""What each provider's server says. Replies are checked against the SDKs' own types, and so are requests."""

import json

from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

# Of JSON Schema, what hosted strict modes refuse.
UNSUPPORTED = ('"maxLength":', '"maxItems":', '"minimum":', '"maximum":')


def holds_to(parameters, body, extra=()):
    assert parameters.__required_keys__ <= set(body) <= {*parameters.__annotations__, *extra}, body


def completion(text, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    ChatCompletion.model_validate(body)
    return 200, body


def check_completion_request(body):
    holds_to(CompletionCreateParamsNonStreaming, body, extra=["provider"])
    assert body["response_format"]["json_schema"]["strict"]


def ollama_chat(text, finish="stop", prompt=11):
    from ollama import ChatResponse

    body = {"message": {"role": "assistant", "content": text}, "done": True, "done_reason": finish}
    body |= {"prompt_eval_count": prompt, "eval_count": 7}
    ChatResponse.model_validate(body)
    return 200, body


def ollama_show(billions=8, architecture="llama", abilities=("completion",)):
    facts = {"general.architecture": architecture, f"{architecture}.context_length": 131072}
    return 200, {"model_info": facts | {"general.parameter_count": billions * 10**9}, "capabilities": abilities}


def message(text, finish="end_turn"):
    from anthropic.types import Message

    content = [{"type": "thinking", "thinking": "hm", "signature": "s"}, {"type": "text", "text": text}]
    body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": finish}
    body["usage"] = {"input_tokens": 11, "output_tokens": 7}
    Message.model_validate(body)
    return 200, body


def check_message_request(body):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    holds_to(MessageCreateParamsNonStreaming, body)
    assert body["system"] and body["output_config"]["format"]["type"] == "json_schema"
    assert not any(word in json.dumps(body["output_config"]) for word in UNSUPPORTED)


def converse(text, finish="end_turn"):
    from botocore.session import Session
    from botocore.validate import validate_parameters

    body = {"output": {"message": {"role": "assistant", "content": [{"text": text}]}}, "stopReason": finish}
    body |= {"usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}, "metrics": {"latencyMs": 1}}
    validate_parameters(body, Session().get_service_model("bedrock-runtime").operation_model("Converse").output_shape)
    return 200, body


def check_converse_request(body):
    """The SDK has already held it to the service's model."""
    schema = body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]
    assert body["system"] and json.loads(schema)["type"] == "object"
    assert not any(word in schema for word in UNSUPPORTED)


def in_turn(*replies):
    """A route that gives these replies in order, and then the last one again."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]
