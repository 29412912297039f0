"""Which atomic regions may race, and the cheapest way to make each happen as one."""
