"""The streaming loop: follows logs, raises one alert for each incident, and runs the graph on it."""
