"""What every HTML page shares: the frame, the style, and the handling of hostile text."""
