import unittest

from expenses import balances, split


class ExpensesTest(unittest.TestCase):
    def test_an_even_total_splits_equally(self) -> None:
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_no_cent_is_lost(self) -> None:
        self.assertEqual(split(1000, 3), [334, 333, 333])

    def test_whoever_paid_more_is_owed(self) -> None:
        self.assertEqual(balances({"cook": 800, "guide": 200}), {"cook": 300, "guide": -300})
