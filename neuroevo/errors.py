"""The error that users catch. It is defined with the games, which raise it too."""

from neuroevo_envs.errors import InputError

__all__ = ["InputError"]
