"""`reticent mine`."""

from cyclopts import App

command = App(name="mine", help="Find patterns in data. What is found is as private as the data.")
