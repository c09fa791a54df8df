class RemoteSource:
    pass
