"""The release number. It is kept here because asking the installer for it is slow."""

VERSION = "0.3.0"
