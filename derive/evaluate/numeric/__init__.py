"""The numerical methods behind the evaluator. They work on numbers and know no rule of calculus."""
