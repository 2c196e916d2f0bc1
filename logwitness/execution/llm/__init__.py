"""Language models behind one small protocol: messages and a JSON schema in, a JSON object out."""
