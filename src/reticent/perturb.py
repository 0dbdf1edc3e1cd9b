"""Methods without a formal guarantee, each with its attacks, and the mining of their output."""

from reticent.protect.perturbation.additive import correlated_noise, noise, personal_noise
from reticent.protect.perturbation.attacks import Attack
from reticent.protect.perturbation.classifying import Classifier, classifier
from reticent.protect.perturbation.counting import Estimates, counts, itemsets
from reticent.protect.perturbation.masking import mask, project
from reticent.protect.perturbation.reconstructing import Distribution, distribution
from reticent.protect.perturbation.responses import pram, randomized_response
from reticent.protect.perturbation.scaling import multiplicative_noise, rounding
from reticent.protect.perturbation.subject import Perturbed
from reticent.protect.perturbation.swapping import rank_swap, swap
from reticent.protect.perturbation.withholding import block, sample

__all__ = [
    "Attack",
    "Classifier",
    "Distribution",
    "Estimates",
    "Perturbed",
    "block",
    "classifier",
    "correlated_noise",
    "counts",
    "distribution",
    "itemsets",
    "mask",
    "multiplicative_noise",
    "noise",
    "personal_noise",
    "pram",
    "project",
    "randomized_response",
    "rank_swap",
    "rounding",
    "sample",
    "swap",
]
