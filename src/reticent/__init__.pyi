from .core.errors import InputError as InputError
from .core.errors import PrivacyError as PrivacyError
from .core.errors import ReticentError as ReticentError
from .core.errors import SignatureError as SignatureError
from .core.guarantee import Guarantee as Guarantee
