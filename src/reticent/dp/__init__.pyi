from .cost import Cost as Cost
from .ledger import Ledger as Ledger
from .ledger import Statement as Statement
from .private import Private as Private
from .schema import Schema as Schema
