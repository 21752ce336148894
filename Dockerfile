FROM python:3.11-slim

RUN useradd --create-home --uid 1000 ttt && install -d -o ttt -g ttt -m 700 /workspace

COPY . /tmp/source
RUN pip install --no-cache-dir -c /tmp/source/requirements.txt "/tmp/source[dask]" && rm -r /tmp/source

USER ttt
WORKDIR /home/ttt
ENV TTT_WORKSPACE=/workspace PYTHONUNBUFFERED=1
VOLUME /workspace
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=4)"]

# Every interface of the container, not of the host: publish the port as 127.0.0.1:8501:8501.
CMD ["ttt", "--address", "0.0.0.0", "--port", "8501", "--no-browser"]
