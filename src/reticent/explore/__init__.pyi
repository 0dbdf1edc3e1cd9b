from .bins import discretize as discretize
