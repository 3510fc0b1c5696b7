"""Entra, Fabric and OneLake, played on loopback. README.md describes the API."""

from .simulator import Simulator

__all__ = ["Simulator"]
