"""The same problems, solved with other libraries and compilers."""
