FROM scratch
COPY . /
ENTRYPOINT ["/bin/sleep", "2147483647"]
