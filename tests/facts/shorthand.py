"""A record's rows in a few characters each."""


def rows(record):
    """Side, lobe and size of a lesion; region and side of a node; the name of anything else; ? marks a possible row."""
    found = [f"{each.lobe or each.side}:{each.long_mm or 0:g}{'+' * each.multiple}" for each in record.lesions]
    named = [(f"{each.region}/{each.side}", each) for each in record.nodes]
    named += [(each.finding + f"/{each.side}" * (each.finding == "pleural_effusion"), each) for each in record.findings]
    named += [(f"invades/{each.structure}", each) for each in record.invasions]
    named += [(f"spread/{each.site}", each) for each in record.metastases]
    return sorted(found + [name + "?" * (each.assertion == "possible") for name, each in named])
