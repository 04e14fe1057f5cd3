"""The model behind AUTOPREDICT: several learners blended by how they do on held-out rows, and its reasons."""
