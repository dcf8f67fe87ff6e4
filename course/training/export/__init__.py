"""Takes a trained model out of the course, to llama.cpp and Ollama."""
