# Serves the triage environment. Any other command can follow the image's name, such as `demo` or `serve`.
FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY logwitness logwitness
RUN pip install --no-cache-dir ".[triage,serve]" && useradd --create-home --uid 1000 logwitness

USER logwitness
WORKDIR /home/logwitness
EXPOSE 7860
ENTRYPOINT ["logwitness"]
CMD ["triage", "serve", "--host", "0.0.0.0"]
