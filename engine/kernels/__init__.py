"""XLA-compiled kernels. This is the only package that imports TensorFlow directly.

Importing any of its modules loads TensorFlow, which takes seconds. Code that `gainscope.engine`
imports therefore imports its kernels lazily, in the function that runs them.
"""
