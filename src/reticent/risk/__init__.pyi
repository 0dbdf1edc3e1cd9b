from .assessment import Assessment as Assessment
from .assessment import assess as assess
from .saving import save as save
