"""The forms of the video pages."""
