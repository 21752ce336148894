"""The marks, rankings and glass brains that several features share."""
