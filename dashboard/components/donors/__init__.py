"""The controls and tabs of the donor pages."""
