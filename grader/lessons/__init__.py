"""From the one source of each lesson to the notebooks that learners and instructors get."""
