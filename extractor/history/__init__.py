"""What a patient's exams say together: nodules followed over time, and one case a cancer."""
