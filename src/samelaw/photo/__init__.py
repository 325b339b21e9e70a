"""A photograph of a built scene in; its measured geometry and its first frame out."""
