"""The sphere, in the forms that the contestants take, and a way to make any objective slow."""

import time

import numpy as np


def sphere(x):
    return float(x @ x)


def sphere_rows(points):
    return np.einsum("ij,ij->i", points, points)


def sphere_columns(points):
    return np.einsum("ij,ij->j", points, points)


def keep_busy(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
