"""F1, significance and kinds of error. Nothing here needs PyTorch."""
