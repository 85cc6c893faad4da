"""Contributing a result: bundles, their verification, and the table made from them."""
