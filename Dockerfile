FROM python:3.12-slim
COPY . /tmp/source
RUN pip install --no-cache-dir /tmp/source \
    && rm -rf /tmp/source /root/.npm \
    && useradd --create-home callboard
USER callboard
EXPOSE 8000
ENTRYPOINT ["callboard"]
CMD ["serve", "--host", "0.0.0.0", "--no-examples"]
