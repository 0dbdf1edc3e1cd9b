"""Cohesive subgraphs, connecting trees and backbones."""
