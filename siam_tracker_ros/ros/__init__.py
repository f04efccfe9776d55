"""The nodes: messages in, messages out."""
