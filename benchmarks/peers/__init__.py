"""For each public function, the library that a user would pick instead, or why there is none."""
