"""Icons and styles, shipped as explorer.assets."""
