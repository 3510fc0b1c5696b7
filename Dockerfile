ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends gcc libc6-dev make cmake pkg-config libcjson-dev \
        libcurl4-openssl-dev libmicrohttpd-dev libpq-dev libsqlite3-dev libssl-dev
WORKDIR /src
COPY . .
RUN cmake -S . -B build -DCMAKE_BUILD_TYPE=Release \
 && cmake --build build --parallel "$(nproc)"

FROM ${BASE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libcjson1 libcurl4 libmicrohttpd12 \
        libpq5 libsqlite3-0 libssl3 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --home-dir /data --shell /usr/sbin/nologin lakesync \
 && install -d -o lakesync -g lakesync /data
COPY --from=build /src/build/lakesync /usr/local/bin/lakesync

# Beyond loopback the service starts only with a key: set LAKESYNC_API_KEY.
ENV LAKESYNC_LISTEN=0.0.0.0:8080 \
    LAKESYNC_DATABASE=/data/lakesync.db
USER 10001:10001
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["lakesync"]
CMD ["serve"]
