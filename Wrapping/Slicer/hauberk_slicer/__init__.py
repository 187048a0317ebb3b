"""Hauberk on 3D Slicer's scene, free of Qt: what the extension and `hauberk-view` share."""
