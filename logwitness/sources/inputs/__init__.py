"""Where logs come from: files, archives, streams and clusters."""
