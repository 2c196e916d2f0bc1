"""What users have said about answers: the file that keeps it, its effect on later answers, and its export."""
