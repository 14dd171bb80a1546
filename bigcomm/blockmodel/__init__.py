"""The degree-corrected block model: its likelihood, and belief propagation."""
