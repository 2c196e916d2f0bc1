"""Pydantic models as protobuf, and the seal that makes a forged or replayed message show.

The protobuf schema is derived from the models, so there is no generated code to keep in step with them.
"""

import hmac
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from pydantic import ValidationError

from logwitness.domain.evidence import Model
from logwitness.swarm.messages import ON_THE_BUS, Envelope

M = TypeVar("M", bound=Model)
_FIELD = descriptor_pb2.FieldDescriptorProto
_SCALARS = {str: "TYPE_STRING", int: "TYPE_INT64", float: "TYPE_DOUBLE", bool: "TYPE_BOOL", bytes: "TYPE_BYTES"}
_POOL = descriptor_pool.DescriptorPool()


class RefusedMessageError(Exception):
    """A message is malformed, forged or replayed. The text says which."""


def encode(message: Model) -> bytes:
    """The message in protobuf's wire format."""
    return bytes(_protobuf(type(message))(**message.model_dump(exclude_none=True)).SerializeToString())


def decode(kind: type[M], data: bytes) -> M:
    """The message in these bytes. Raises `RefusedMessageError`."""
    try:
        return kind.model_validate(_values(_protobuf(kind).FromString(data)))
    except (DecodeError, ValidationError) as error:
        raise RefusedMessageError(f"not a valid {kind.__name__}") from error


def _values(message: Any) -> Any:
    if hasattr(message, "ListFields"):
        return {field.name: _values(value) for field, value in message.ListFields()}
    return message if isinstance(message, str | bytes | int | float) else [_values(item) for item in message]


@cache
def _protobuf(kind: type[Model]) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name=kind.__name__, package="logwitness.swarm", syntax="proto2")
    described = file.message_type.add(name=kind.__name__)
    for number, (name, field) in enumerate(kind.model_fields.items(), 1):
        inner: Any = field.annotation
        repeated = get_origin(inner) is tuple
        if repeated or get_origin(inner) is UnionType:
            inner = next(argument for argument in get_args(inner) if argument is not NoneType)
        inner = str if get_origin(inner) is Literal else inner
        entry = described.field.add(name=name, number=number, label="LABEL_REPEATED" if repeated else "LABEL_OPTIONAL")
        if inner in _SCALARS:
            entry.type = getattr(_FIELD, _SCALARS[inner])
        else:
            entry.type, entry.type_name = _FIELD.TYPE_MESSAGE, f".{_protobuf(inner).DESCRIPTOR.full_name}"
            file.dependency.append(inner.__name__)
    return message_factory.GetMessageClass(_POOL.Add(file).message_types_by_name[kind.__name__])


class Sealer:
    """One sender's side."""

    def __init__(self, sender: str, key: bytes) -> None:
        self._sender, self._key, self._number = sender, key, 0

    def seal(self, message: Model) -> bytes:
        self._number += 1
        envelope = Envelope(sender=self._sender, number=self._number, kind=type(message).__name__, body=encode(message))
        return encode(envelope.model_copy(update={"seal": _seal(self._key, envelope)}))


class Opener:
    """The receiver's side, which knows each sender's key."""

    def __init__(self, keys: dict[str, bytes]) -> None:
        self.keys = keys
        self._latest: dict[str, int] = {}

    def open(self, data: bytes) -> tuple[str, Model]:
        """The sender and its message. Raises `RefusedMessageError`."""
        envelope = decode(Envelope, data)
        key = self.keys.get(envelope.sender)
        if key is None or not hmac.compare_digest(envelope.seal, _seal(key, envelope)):
            raise RefusedMessageError("forged: the seal is not that of a member")
        if envelope.number <= self._latest.get(envelope.sender, 0):
            raise RefusedMessageError(f"replayed: {envelope.sender} has sent this before")
        self._latest[envelope.sender] = envelope.number
        if envelope.kind not in ON_THE_BUS:
            raise RefusedMessageError("not a known kind of message")
        return envelope.sender, decode(ON_THE_BUS[envelope.kind], envelope.body)


def _seal(key: bytes, envelope: Envelope) -> bytes:
    return hmac.digest(key, encode(envelope.model_copy(update={"seal": b""})), "sha256")
