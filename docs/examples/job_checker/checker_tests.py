"""The author's own tests. They pass."""

import unittest

from checker import accepts


class CheckerTests(unittest.TestCase):
    def test_accepts_a_result(self):
        self.assertTrue(accepts({"job_id": "job-41", "attempt": 3}))

    def test_refuses_a_result_with_no_job(self):
        self.assertFalse(accepts({"attempt": 3}))


if __name__ == "__main__":
    unittest.main()
