from .large import Large as Large
from .large import scan as scan
from .sessions import spark_session as spark_session
