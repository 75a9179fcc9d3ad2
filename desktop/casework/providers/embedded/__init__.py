"""The embedded model: llama.cpp in a child process, and the model files that it runs."""
