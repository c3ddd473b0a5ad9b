"""What a plugin builds on: `hooks` to register, `stages` and `fields` to subclass, and `data`."""
