"""Making the ready labeller, measuring it, and its model card."""
