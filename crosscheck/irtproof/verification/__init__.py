"""The main job, and the cross-check of every route."""
