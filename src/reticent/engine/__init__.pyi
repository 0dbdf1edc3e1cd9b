from .large import Large as Large
from .large import streamed as streamed
from .sessions import spark_session as spark_session
