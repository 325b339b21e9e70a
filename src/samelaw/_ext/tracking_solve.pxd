# Small normal equations, shared by the tracking kernels.

from libc.math cimport sqrt

cdef enum:
    WIDTH = 16  # The most unknowns, and the row length of every matrix here.


cdef inline bint factorise(double[WIDTH][WIDTH] matrix, int size) noexcept nogil:
    """Cholesky in place, on the lower triangle. False unless positive definite and finite."""
    cdef int i, j, k
    cdef double total
    for i in range(size):
        for j in range(i + 1):
            total = matrix[i][j]
            for k in range(j):
                total -= matrix[i][k] * matrix[j][k]
            if j < i:
                matrix[i][j] = total / matrix[j][j]
            elif 0 < total < 1e300:
                matrix[i][i] = sqrt(total)
            else:
                return False
    return True


cdef inline void substitute(double[WIDTH][WIDTH] factor, double* vector, int size) noexcept nogil:
    """Replaces a right-hand side by the solution."""
    cdef int i, k
    for i in range(size):
        for k in range(i):
            vector[i] -= factor[i][k] * vector[k]
        vector[i] /= factor[i][i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= factor[k][i] * vector[k]
        vector[i] /= factor[i][i]
