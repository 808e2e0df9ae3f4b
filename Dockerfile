FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data countersign
COPY --from=build /src/target/release/countersign /usr/local/bin/countersign
USER countersign
# Without COUNTERSIGN_DATABASE_URL, the SQLite file is made here.
WORKDIR /data
ENV COUNTERSIGN_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s CMD ["curl", "-fsS", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["countersign"]
CMD ["serve"]
